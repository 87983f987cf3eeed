"""XML in which any text stays text."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_text(name: str) -> str:
    """A file's name may hold bytes that are no text, and other programs stop at a NUL."""
    return name.encode(errors="backslashreplace").decode().replace("\0", " ")


def _allowed(value: object) -> str:
    return _NOT_IN_XML.sub(" ", as_text(str(value)))


def add(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    """An attribute that is None is left out."""
    given = {name: _allowed(value) for name, value in attributes.items() if value is not None}
    element = ElementTree.SubElement(parent, tag, given)
    element.text = None if text is None else _allowed(text)
    return element


def add_each(parent: Element, /, **texts: object) -> Element:
    """A child for each, with a truth value as xmeml spells it."""
    for tag, text in texts.items():
        add(parent, tag, str(text).upper() if isinstance(text, bool) else text)
    return parent


def document(root: Element) -> bytes:
    ElementTree.indent(root)
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n'
    return f"{head}{ElementTree.tostring(root, 'unicode')}\n".encode()
