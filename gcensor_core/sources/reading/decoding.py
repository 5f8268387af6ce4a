"""Text in any encoding as UTF-8, with plain line ends."""

import codecs
import re

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import quoted
from gcensor_core.sources.reading.source import Source

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_HEAD = 2**16


def to_utf8(source: Source, data: bytes) -> bytes:
    encoding = _wide_encoding(data)
    if encoding is None:
        head = data[:_HEAD]
        if len(_CONTROL.findall(head)) > 2 + len(head) // 50:
            raise source.error(
                f"{source.name} is not text, nor in a format that gcensor reads. Save a table "
                "as CSV, Parquet or xlsx, and a graph as GraphML, GML, GEXF or npz."
            )
        data = data.removeprefix(codecs.BOM_UTF8)
        if not _is_utf8(data):
            encoding = source.options.encoding or _legacy_encoding(source, data)
    if encoding is not None:
        try:
            data = data.decode(encoding).encode()
        except (UnicodeError, LookupError):
            cure = "Save it as UTF-8, or set encoding."
            raise InputError("encoding", f"{source.name} is not {encoding} text. {cure}") from None
    # Old DOS programs end a file with Ctrl-Z, and fixed-width exports pad cells with NUL.
    data = data.removesuffix(b"\x1a").replace(b"\0", b"")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    even, odd = data[:400:2], data[1:400:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 20:
            return encoding
    return None


def _is_utf8(data: bytes) -> bool:
    if data.isascii():
        return True
    decoder, step = codecs.getincrementaldecoder("utf-8")(), 2**22
    try:
        for start in range(0, len(data), step):
            decoder.decode(data[start : start + step], final=start + step >= len(data))
    except UnicodeError:
        return False
    return True


def _legacy_encoding(source: Source, data: bytes) -> str:
    if declared := _DECLARED.match(data):
        return declared[1].decode()
    first = re.search(rb"[\x80-\xff]", data)
    start = first.start() if first else 0
    window = data[max(start - 12, 0) : start + _HEAD]
    # Western text has its accents one by one; other scripts are whole runs of such bytes.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", window)]
    if sum(runs) > 1.5 * len(runs) and max(runs) > 2:
        raise InputError(
            "encoding",
            f"{source.name} is neither UTF-8 nor Western Windows text. Save it as UTF-8, or set "
            "encoding, for instance to cp1251, gbk, cp932 or cp949.",
        )
    words = re.findall(rb"[\w\x80-\xff]+", window[:80])
    example = next(word for word in words if not word.isascii()).decode("cp1252", "replace")
    source.warn(
        f"{source.name} is not UTF-8 and was read as Windows-1252. If {quoted(example)} looks "
        "wrong, set encoding."
    )
    return "cp1252"
