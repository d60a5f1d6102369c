"""Text as editors save it."""

import codecs


def decode_text(content: bytes) -> str:
    """UTF-8 with or without a mark, UTF-16, or a Windows code page; any line ending."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def plain_bytes(content: bytes) -> bytes:
    """The same without decoding, for large files of ASCII numbers: no mark, LF, no tabs."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = decode_text(content).encode()
    # Files that were joined end to end have marks in the middle.
    for old, new in (
        (codecs.BOM_UTF8, b""),
        (b"\r\n", b"\n"),
        (b"\r", b"\n"),
        (b"\t", b" "),
        (b"\xc2\xa0", b" "),
    ):
        if old[:1] in content:
            content = content.replace(old, new)
    return content
