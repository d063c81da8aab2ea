"""The chart of an array grammar: the least cost of each symbol on each rectangle of an array.

cost(A, rectangle) is the least of the price of its one cell, of cost(B, part) + cost(C, rest) over
the cuts that a rule A -> B C allows, and of cost(B, rectangle) for A -> B. For H by W cells that
takes up to H²W²(H + W) / 12 steps a rule, but only the sizes that a symbol can have are kept.

`pairs` has rows (head, first, second, downward), and `units` a row (head, other) for each symbol
that a head derives in any number of steps. `places[A, h, w]` is where the costs of A on the
rectangles of h by w cells begin in the chart, row by row; it is -1 if A has no such block.
"""

from structpr.kernels.jit import Array, borrowing, kernel, unsigned


@borrowing
def _parts(places: Array, pair: Array, height: int, width: int, cut: int) -> tuple[int, int]:
    if pair[3]:
        return places[pair[1], cut, width], places[pair[2], height - cut, width]
    return places[pair[1], height, cut], places[pair[2], height, width - cut]


@kernel
def lay_out(cells: Array, pairs: Array, units: Array, places: Array) -> int:
    """Fill `places`, which comes with -1 throughout. Answers the size of the chart."""
    n_symbols, rows, columns = places.shape
    size = 0
    for symbol in cells:
        places[symbol, 1, 1] = 0
    for height in range(1, rows):
        for width in range(1, columns):
            for pair in pairs:
                for cut in range(1, height if pair[3] else width):
                    first, second = _parts(places, pair, height, width, cut)
                    if first >= 0 and second >= 0:
                        places[pair[0], height, width] = 0
                        break
            for unit in units:
                if places[unit[1], height, width] >= 0:
                    places[unit[0], height, width] = 0
            for symbol in range(n_symbols):
                if places[symbol, height, width] >= 0:
                    places[symbol, height, width] = size
                    size += (rows - height) * (columns - width)
    return size


@kernel
def fill(
    cells: Array, prices: Array, pairs: Array, units: Array, places: Array, chart: Array
) -> None:
    """`prices` has a row for each of `cells`, by the array's cells. `chart` comes with `inf`."""
    _, rows, columns = places.shape
    for index, symbol in enumerate(cells):
        for at in range(prices.shape[1]):
            chart[places[symbol, 1, 1] + at] = prices[index, at]
    for height in range(1, rows):
        for width in range(1, columns):
            down = rows - height
            across = columns - width
            for pair in pairs:
                head = places[pair[0], height, width]
                for cut in range(1, height if pair[3] else width):
                    first, second = _parts(places, pair, height, width, cut)
                    if first < 0 or second < 0:
                        continue
                    first_across = across if pair[3] else columns - cut
                    second_across = across if pair[3] else across + cut
                    second += cut * across if pair[3] else cut
                    for top in range(down):
                        own = head + top * across
                        one = first + top * first_across
                        other = second + top * second_across
                        for left in range(across):
                            cost = chart[unsigned(one + left)] + chart[unsigned(other + left)]
                            chart[unsigned(own + left)] = min(chart[unsigned(own + left)], cost)
            for unit in units:
                own = places[unit[0], height, width]
                other = places[unit[1], height, width]
                for at in range(down * across if other >= 0 else 0):
                    chart[unsigned(own + at)] = min(
                        chart[unsigned(own + at)], chart[unsigned(other + at)]
                    )
