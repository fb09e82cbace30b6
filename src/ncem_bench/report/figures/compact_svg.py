"""Shrink matplotlib's SVG to about half, so that a page with every figure stays small enough to send."""

import re

_TAG = re.compile(r"<[a-z][^>]*>")
_GEOMETRY = re.compile(r'(?<= )(?:x|y|d|transform)="[^"]*"')
_STYLE = re.compile(r' style="([^"]*)"')
_IDLE = re.compile(r' transform="rotate\(-?0 [^"]*"|(?<=<g) id="[^"]*"')


def compact_svg(svg: str) -> str:
    """Cut positions to a hundredth of a point, and state each style once. Text is left as it is."""
    classes: dict[str, str] = {}

    def rounded(attribute: re.Match[str]) -> str:
        text = " ".join(attribute[0].split())
        return text if "scale" in text or "matrix" in text else re.sub(r"(\.\d\d)\d+", r"\1", text)

    def as_class(style: re.Match[str]) -> str:
        name = classes.setdefault(style[1], f"s{len(classes)}")
        return f' class="{name}"'

    def shortened(tag: re.Match[str]) -> str:
        text = _GEOMETRY.sub(rounded, _IDLE.sub("", tag[0]))
        return _STYLE.sub(as_class, text)

    svg = re.sub(r">\n *<", "><", _TAG.sub(shortened, svg))
    rules = "".join(f".{name}{{{style}}}" for style, name in classes.items())
    return svg.replace("</style>", f"{rules}</style>", 1)
