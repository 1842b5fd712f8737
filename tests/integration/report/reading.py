"""Reading a page as a person would, to hold it against the Parquet."""

import shlex

import pandas as pd

_CARDS = """(cards) => cards.map((card) => {
    const caption = card.querySelector(".caption")?.cloneNode(true);
    caption?.querySelectorAll("sup").forEach((number) => number.remove());
    const texts = (all) => [...all].map((each) => each.textContent.trim().replace(/\\s+/g, " "));
    return {
        row_id: card.dataset.row,
        caption: caption?.textContent,
        marks: [...card.querySelectorAll("mark:not(.off, .whole)")].map((mark) => mark.textContent),
        notes: texts(card.querySelectorAll(".findings > li:not([hidden])")),
        doubted: texts(card.querySelectorAll(".caption .doubted")),
        doubts: texts(card.querySelectorAll(".doubts > li")),
        meta: texts(card.querySelectorAll(".meta")).join(" "),
        place: [...card.querySelectorAll(".place bdi")].map((value) => value.textContent),
        has_picture: card.querySelector("img") !== null,
    };
})"""

_TABLE = """(rows) => rows.map((row) => [...row.children].map((cell) => {
    const plain = cell.cloneNode(true);
    plain.querySelectorAll(".note").forEach((note) => note.remove());
    return plain.textContent.trim().replace(/\\s+/g, " ");
}))"""


def frame(folder):
    return pd.read_parquet(folder).set_index("row_id")


def opening(tab):
    """The words of the first screen."""
    return " ".join(tab.text_content(".opening").split())


def cards(tab, within):
    return tab.locator(f"{within} li[data-row]").evaluate_all(_CARDS)


def table(tab, caption):
    """The cells of the table with this caption, without their small print, by the row's heading."""
    rows = tab.get_by_role("table", name=caption).first.locator("tbody tr").evaluate_all(_TABLE)
    return {heading: cells for heading, *cells in rows}


def number(text):
    """As in "1,200", "−0.25" and "12.5%"."""
    plain = text.split()[0].replace(",", "").replace("−", "-").lstrip("<>")
    return float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)


def follow(cli, command, folder):
    """Run an export that a page suggests, and give the ids of its rows."""
    _, *arguments = (folder if word == "DIR" else word for word in shlex.split(command))
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    return set(pd.read_csv(arguments[-1], dtype=str)["row_id"])
