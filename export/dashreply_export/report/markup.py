"""Builds HTML as an element tree, so that no text can become markup."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

type Content = Element | str


def create_element(tag: str, /, *children: Content, **attributes: str) -> Element:
    """In the names of `attributes`, a trailing underscore is dropped and the others become hyphens."""
    element = Element(tag, {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items()})
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = child
        else:
            element.text = child
    return element


def create_section(
    section_id: str, title: str, description: str, columns: Sequence[str], rows: Iterable[Sequence[Content]]
) -> Element:
    """Return a section with a heading, the count of `rows`, `description` and a table."""
    body = create_element("tbody", *(create_element("tr", *(create_element("td", c) for c in row)) for row in rows))
    heading = create_element(
        "h2", create_element("span", title), create_element("span", f"{len(body):,}", class_="count")
    )
    header_row = create_element("tr", *(create_element("th", column, scope="col") for column in columns))
    table = create_element("table", create_element("thead", header_row), body)
    content = table if len(body) else create_element("p", "None.")
    return create_element("section", heading, create_element("p", description), content, id=section_id)
