"""What annotators see. Users' text reaches a page only as a task's data, which is shown as text."""

import tomllib
from importlib import resources

import jinja2

from capvet.labeling.projects import Form, Purpose, asks_truth
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.label_summary import TRUTH

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("capvet.labeling"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def layout(purpose: Purpose) -> str:
    """The project's labeling config."""
    template = "truth.xml" if asks_truth(purpose.form) else "ratings.xml"
    return _TEMPLATES.get_template(template).render(
        mark=purpose.mark, guidelines=GUIDELINES, truth=TRUTH
    )


def instructions(form: Form) -> str:
    """The HTML behind the page's instructions button."""
    guide = resources.files("capvet.labeling").joinpath("data/guide.toml").read_text("utf-8")
    return _TEMPLATES.get_template("instructions.html").render(
        asks_truth=asks_truth(form), guidelines=GUIDELINES, guide=tomllib.loads(guide)
    )
