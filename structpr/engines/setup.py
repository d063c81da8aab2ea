"""The terms on which a class is scored."""

from dataclasses import dataclass

from structpr.core.costs import Costs
from structpr.engines.reading import Reading


@dataclass(frozen=True)
class Thresholds:
    """Where one algorithm gives way to another. None changes an answer, which the tests check."""

    # Whether a class that has a finite automaton runs as one. If not, it is parsed.
    automata: bool = True
    # A type 2 grammar without self-embedding can have an exponentially large automaton. Past these
    # sizes it is parsed instead.
    most_automaton_rules: int = 2000
    most_automaton_symbols: int = 25_000
    # A larger deterministic automaton is walked by its arcs, and not by a table.
    most_table_entries: int = 16_000_000
    # With more states, three columns of full vectors would take hundreds of megabytes.
    most_vector_states: int = 250_000
    # With more states and more symbols than this, it pays to try narrow bands first.
    most_unbanded: int = 1000
    # Long edits are swept in layers if removing empty arcs makes at most so many times the arcs.
    # If not, they are written out.
    most_layered_growth: int = 8
    # A sum of probabilities above this has lost nothing that matters to underflow.
    safe_probability: float = 1e-280
    # A weighted automaton is followed state by state, and not swept, if the sweep would pass so
    # many arcs for each symbol. With 0 it is followed whatever its shape.
    least_followed_arcs: float = 200
    # A string is swept after all if following it takes more steps than this share of those arcs.
    followed_share: float = 0.05
    # So are all strings if the arcs, counted once for each atom that they read, are more.
    most_followed_moves: int = 16_000_000
    # So many states that one state leads to by one symbol are followed as one.
    least_bundled_targets: float = 24
    # The values of a lattice that are held at a time, at eight bytes each.
    stretch_cells: int = 32_000_000

    # Whether fields come from a transducer, in a class that needs no calls. If not, it is parsed.
    transducers: bool = True
    most_transducer_nodes: int = 500_000
    # What is known of a transducer is forgotten when it has so many entries, of 45 bytes each.
    most_transducer_entries: int = 1 << 21
    # Whether a repair is one of several is found without a kernel, until a class has taken so many
    # steps of the limit `search` for that.
    most_uncompiled_steps: float = 20_000

    # A class with `||` runs as one finite automaton if that has no more arcs than this.
    most_multiplied_arcs: int = 500
    # A string for which solving such branches apart takes more steps is first tried in other ways.
    most_apart_steps: float = 20_000_000

    # A list of so many entries is looked up, and not laid out; a class that is nothing else needs
    # more, and so does exact matching. Past so many symbols that holds wherever the list may begin.
    least_listed: float = 64
    least_listed_alone: float = 2000
    most_unlisted_symbols: float = 100_000
    # So many classes that differ only in a literal are taken for one with a list.
    least_alike_classes: float = 64
    # The most keys of one level of an index. With none, every entry is tried.
    most_list_keys: int = 64_000_000
    # The window of each level and whether it lies at both ends. None leaves that to an estimate.
    list_shape: tuple[int, bool] | None = None

    # The most vectors, of up to 256 bytes, that the bit-parallel kernel may take for its tables.
    most_bit_vectors: int = 400_000
    # Two longer strings are first tried in a narrow band, which is linear if they are alike.
    most_unbanded_pair: int = 20_000

    # A context-free class looks for an LR table without conflicts once it has been asked about this
    # many symbols.
    least_table_symbols: float = 1000
    # The steps that the sparse parser gets before the dense chart takes over. None leaves that to
    # an estimate of what the chart would cost.
    sparse_steps: int | None = None
    # Without a table, the members are sorted out by parsing if the dense chart of a distance takes
    # more steps a symbol.
    least_sorted_steps: float = 200
    # A string whose dense chart takes fewer vector steps is not worth a sparse attempt at repair.
    least_dense_steps: int = 300_000
    # That attempt gets this many steps for each of the chart's.
    repair_share: float = 1
    # Before it, the stacks of a network of calls are searched, if that has at most so many arcs.
    most_network_arcs: int = 20_000
    # The search for the most natural of equally cheap repairs is given up after this many steps.
    most_late_steps: int = 500_000
    # Below this, the logarithm of a number of parses is precise enough to give the number itself.
    small_count: float = 2**24

    # Guards that tell no more kinds of symbols apart have them numbered beforehand; 256 at most.
    most_grid_kinds: int = 256
    # Two trees go by heavy paths if they have so many pairs of forests from the left and from the
    # right, and if those are more than the steps of heavy paths times the margin.
    least_heavy_steps: float = 10_000_000
    heavy_margin: float = 1

    # The symbols of a text that are scanned at a time.
    scan_chunk: int = 1 << 22
    # A shorter text is scanned whole, without a filter.
    least_filtered: float = 2000
    # The most arcs times edits for which a filter counts in bit planes.
    most_bit_rows: int = 3000
    # Fewer flagged symbols than this go straight to the exact scan.
    least_swept: int = 4000
    # A chart covers this many windows, and at least so many symbols. That makes the overlap of
    # chunks cheap, and keeps the chart near the cache.
    chart_windows: int = 12
    least_chart: int = 1024
    # Odds over a longer window could overflow a float, and are summed as logarithms.
    most_product_window: int = 150
    # Runs of a lazy pattern from different starts can meet at each multiple of this many symbols.
    meeting_stride: int = 64
    # The starts of a lazy context-free class are parsed in groups of this many.
    lazy_starts: int = 4096

    # Motifs share an index of their seeds if there are this many, counting each strand. A list of
    # as many entries counts as that many motifs.
    least_indexed_motifs: float = 8
    # A motif is searched for alone if its seeds would occur at a greater share of all places.
    most_seed_rate: float = 0.01
    # The hits of an indexed class with more rows are each aligned with just their nearest row.
    most_traced_rows: float = 4000
    # Whether bit vectors check the symbols beside a seed, before the costs are worked out.
    seed_flanks: bool = True
    # In a file of this many classes, those of the form `.*motif.*` are matched by their seeds.
    least_factor_classes: float = 100
    # A stochastic class without loops is parsed if its arcs, unrolled for each length, are more.
    most_trellis_arcs: int = 50_000
    # Whether bounds in bytes rule out places, before the odds of such a class are worked out.
    byte_bounds: bool = True
    # A streaming search takes pieces of text between these sizes, with about so many matches.
    least_piece: int = 1 << 12
    most_piece: int = 1 << 21
    piece_matches: int = 1 << 17
    # A piece of a record is first searched with this many of its longest matches on each side.
    piece_margin: int = 32


THRESHOLDS = Thresholds()


@dataclass(frozen=True)
class Setup:
    """All that an engine needs to know beside the form of a class."""

    costs: Costs
    reading: Reading
    noise: Costs | None = None
    thresholds: Thresholds = THRESHOLDS
