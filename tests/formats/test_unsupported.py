import gzip

import pytest

from structpr.core.errors import InputError
from structpr.formats.events import read_events
from structpr.formats.numbers import read_numbers
from structpr.formats.records import ReadOptions, read_records
from structpr.formats.series import read_series


@pytest.mark.parametrize("read", [read_records, read_series, read_events, read_numbers])
@pytest.mark.parametrize(
    ("extension", "start", "format"),
    [
        ("xlsx", b"PK\x03\x04\x14\0", "Excel|Office"),
        ("parquet", b"PAR1\x15\x04", "Parquet"),
        ("bam", b"BAM\x01\0\0", "BAM"),
        ("sam", b"@HD\tVN:1.6\n", "SAM"),
        ("gb", b"LOCUS       NC_001416   48502 bp    DNA\n", "GenBank"),
        ("sto", b"# STOCKHOLM 1.0\n", "Stockholm"),
        ("hmm", b"HMMER3/f [3.1b2]\n", "HMMER"),
        ("jaspar", b">MA1 x\nA  [ 4 19 ]\nC  [ 16 0 ]\n", "JASPAR"),
        ("xml", b'\xef\xbb\xbf<?xml version="1.0"?>\n<rows/>', "XML"),
    ],
)
def test_one_line_names_the_format(save, pipe, read, extension, start, format):
    named = save(start, f"a.{extension}")
    for path in named, save(gzip.compress(start), f"a.{extension.upper()}.gz"), pipe(start):
        with pytest.raises(InputError, match=rf"\A.*: this is .*({format}).* not supported.*\Z"):
            list(read(path))


def test_a_given_format_overrules(save):
    (records,) = read_records(save("r\t4\tACGT\n", "a.sam"), ReadOptions("tsv", column="3"))
    assert records.strings == ["ACGT"]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("processes/sepsis.xes.gz", "XES"),
        ("processes/repairs.xes.gz", "XES"),
        ("series/BasicMotions_TRAIN.ts", r"\.ts file"),
        ("proteins/swissprot_100.dat", "UniProt"),
    ],
)
def test_public_files_by_content(shared, pipe, name, format):
    with pytest.raises(InputError, match=format):
        list(read_records(pipe((shared / "data" / name).read_bytes())))
