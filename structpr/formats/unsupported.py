"""Well-known formats of data that are not read, so that a refusal can name them."""

import re

from structpr.core.errors import InputError

# The format, its extensions, a pattern for its first bytes, and what to convert it to.
_FORMATS = (
    ("an MXML event log", "mxml", None, "CSV"),
    ("an Excel workbook", "xlsx xlsm xlsb xls", rb"\xd0\xcf\x11\xe0", "CSV"),
    ("an OpenDocument spreadsheet", "ods", None, "CSV"),
    ("a Parquet table", "parquet", rb"PAR1\x15", "CSV"),
    ("an Arrow table", "arrow feather", rb"ARROW1\0", "CSV"),
    ("an HDF5 file", "h5 hdf5", rb"\x89HDF", "CSV"),
    ("a NumPy array", "npy npz", rb"\x93NUMPY", "CSV"),
    ("a MATLAB file", "", rb"MATLAB \d\.\d MAT-file", "CSV"),
    ("a Python pickle", "pkl pickle", None, "CSV"),
    ("a BAM or CRAM file of alignments", "bam cram", rb"BAM\x01|CRAM[\x02-\x04]", "FASTQ"),
    ("a SAM file of alignments", "sam", rb"@(HD|SQ|RG|PG)\t[A-Z]{2}:", "FASTQ"),
    ("a VCF file of variants", "vcf bcf", rb"##fileformat=VCF", "FASTA"),
    ("a GFF file of annotations", "gff gff3 gtf", rb"##gff-version", "FASTA"),
    ("a GenBank file", "gb gbk gbff genbank", rb"LOCUS {2,}\S+ +\d+ (bp|aa)", "FASTA"),
    ("an EMBL or UniProt file", "embl", rb"ID {3}\S.*\d (BP|AA)\.\r?\n", "FASTA"),
    ("a Stockholm alignment", "sto stk stockholm", rb"# STOCKHOLM \d", "FASTA"),
    ("a Clustal alignment", "clustal", rb"CLUSTAL.* alignment", "FASTA"),
    ("a HMMER profile", "hmm", rb"HMMER\d[/.]", "FASTA"),
    ("a JASPAR file of matrices", "jaspar", rb">.*\nA\s+\[\s*\d", "FASTA"),
    ("a ZIP archive or an Office file", "zip docx", rb"PK\x03\x04", "plain text"),
    ("a tar archive", "tar tgz", rb"(?s).{257}ustar[ \0]", "plain text"),
    ("a PDF document", "pdf", rb"%PDF-\d", "plain text"),
    ("a PNG or JPEG picture", "png jpg jpeg", rb"\x89PNG|\xff\xd8\xff", "JSON Lines"),
    ("XML other than GraphML", "", rb"(?s)<\?xml(?!.*<(\w+:)?graphml)", "CSV"),
)


def refuse_unsupported(name: str, extension: str, start: bytes) -> None:
    """Refuse a file whose extension, or else whose first bytes, show one of these formats."""
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    named = [(kind, target) for kind, ends, _, target in _FORMATS if extension in ends.split()]
    shown = [(kind, target) for kind, _, head, target in _FORMATS if head and re.match(head, start)]
    for format, target in named or shown:
        raise InputError(
            f"{name}: this is {format}, which is not supported; convert it to {target}"
        )
