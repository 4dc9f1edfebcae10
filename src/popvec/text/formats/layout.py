"""How a file of plain text is laid out: a document on each line, or paragraphs that are wrapped over several."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

SAMPLE = 60_000  # characters at the start of a file, by which its layout is told
# UTF-8 for the white space that a blank line may hold, no-break and ideographic spaces among it.
SPACE = rb"(?:[\t\v\f ]|\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe3\x80\x80)"
BLANK_LINES = re.compile(rb"\n(?:" + SPACE + rb"*+\r?\n)++")
_ENDS_A_SENTENCE = re.compile(r"""[.!?…。！？؟।]["'”’»«)\]_」』]*$""")
_SENTENCE_INSIDE = re.compile(r"""[.!?؟।]["'”’»«)]* +\w|[。！？].""")
_WIDE = re.compile("[\u1100-\U0003ffff]")
_LEAST_POSTS = 50
_WIDTHS = range(30, 133)  # in columns


class Layout(NamedTuple):
    """`paragraph_end` matches what stands between two paragraphs, after any group 1, which is the end of the first."""

    is_wrapped: bool
    paragraph_end: re.Pattern[bytes] = BLANK_LINES


def layout_of(sample: str) -> Layout:
    """Lines are wrapped if most are full, and break off in the middle of a sentence."""
    if len(sample) < SAMPLE and len(sample) > 2 * _WIDTHS.stop * (sample.count("\n") + 1):  # as below, but quicker
        return Layout(False)
    lines = [line.rstrip() for line in sample[:SAMPLE].strip("\n").split("\n")]
    if len(sample) >= SAMPLE:
        lines.pop()
    filled = [line for line in lines if line]
    if len(filled) < 2 or len(sample[:SAMPLE]) > 2 * _WIDTHS.stop * len(filled):
        return Layout(False)
    if any(line.endswith("⸗") for line in filled):  # Fraktur's hyphen, which only breaks words
        return Layout(True, BLANK_LINES if "" in lines else _ends_without_blank_lines(filled, re.compile("  |\t")))
    if len(filled) == len(lines) and _are_cut_off(filled):
        return Layout(False)
    width = sorted(map(_columns, filled))[int(0.95 * len(filled))]
    margin = Counter(len(line) - len(line.lstrip(" ")) for line in filled).most_common(1)[0][0]
    indent = re.compile(f" {{{margin}}}(?:  |\t|\u3000)")
    pairs = [
        (line, following.lstrip())
        for line, following in pairwise(lines)
        if line and following and not (indent.match(following) and _ENDS_A_SENTENCE.search(line[-6:]))
    ]
    if width not in _WIDTHS or not pairs:
        return Layout(False)

    def share_broken_off(fullness: float) -> float:
        """By length, so that a table of contents counts for little."""
        broken = (line for line, following in pairs if _is_broken_off(line, following, fullness * width))
        return sum(map(len, broken)) / sum(len(line) for line, _ in pairs)

    last_lines = [line for line, following in pairwise([*lines, ""]) if line and not following]
    has_sentences = sum(bool(_SENTENCE_INSIDE.search(line)) for line in filled) >= len(filled) / 20 or (
        2 * sum(bool(_ENDS_A_SENTENCE.search(line)) for line in last_lines) > len(last_lines)
        and (len(last_lines) > 1 or len(pairs) < 20)
    )
    # Verse, headlines and posts begin each line with a capital. Prose that was wrapped seldom does.
    runs_on = sum(not following[0].isupper() for _, following in pairs) >= 0.4 * len(pairs)
    is_prose = has_sentences and runs_on and share_broken_off(0.8) > 0.5
    is_filled_to_the_margin = len(last_lines) > 1 and len(pairs) >= 4 and share_broken_off(0.96) > 0.7
    if not (is_prose or is_filled_to_the_margin):
        return Layout(False)
    has_blank_lines = len(last_lines) > 1 and len(filled) < 40 * len(last_lines)
    return Layout(True) if has_blank_lines else Layout(True, _ends_without_blank_lines(filled, indent))


def _are_cut_off(lines: list[str]) -> bool:
    """Posts that were cut to one length fill their lines too, but exactly; or they are all in lower case."""
    if len(lines) < _LEAST_POSTS or any(line[0].isspace() for line in lines):
        return False
    longest, text = max(map(len, lines)), "".join(lines)
    are_exact = sum(len(line) >= longest - 1 for line in lines) > 0.7 * len(lines) and text.count(" ") > 3 * len(lines)
    return (are_exact and "  " not in text) or text.islower()


def _ends_without_blank_lines(lines: list[str], indent: re.Pattern[str]) -> re.Pattern[bytes]:
    """A paragraph then begins with an indent; or else the one before it ends in a short line."""
    encoded = [line.encode(errors="replace") for line in lines]
    if 0 < sum(bool(indent.match(line)) for line in lines) < len(lines) / 2:
        return re.compile(BLANK_LINES.pattern + rb"|\n(?=%b)" % indent.pattern.encode())
    short = int(0.75 * sorted(map(len, encoded))[len(encoded) // 2])
    last_line = rb"""(?m:^([^\n\xff]{0,%d}(?:[.!?]|\xe3\x80\x82)(?:["')]|\xe2\x80[\x99\x9d]|\xc2\xbb)?) *\n+)""" % short
    return re.compile(last_line + b"|" + BLANK_LINES.pattern)


def _is_broken_off(line: str, following: str, full_width: float) -> bool:
    next_word = following.partition(" ")[0][:20] if " " in following else following[:1]
    return _columns(line) + 1 + _columns(next_word) > full_width and not _ENDS_A_SENTENCE.search(line[-6:])


def _columns(line: str) -> int:
    if line.isascii():
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(character) in "WF" for character in _WIDE.findall(line))
