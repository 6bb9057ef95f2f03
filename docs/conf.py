"""Build with ``python -m sphinx -W docs docs/_build``. Nothing needs a network."""

import skmb

project = "skmb"
release = skmb.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
default_role = "literal"

# The docstrings give the types, and each class's page lists its own methods.
autodoc_typehints = "none"
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "within_subsection_order": "FileNameSortKey",
    "capture_repr": ("_repr_html_",),
    "download_all_examples": False,
    "remove_config_comments": True,
    "write_computation_times": False,
}

html_theme = "alabaster"
html_theme_options = {
    "description": "Markov blanket feature selection for scikit-learn",
    "page_width": "1100px",
    "sidebar_width": "240px",
}
html_show_copyright = False


def unlink_inherited(app, env, node, text):
    """Show as text the links that scikit-learn's docstrings make to its own manual."""
    return text if "docstring of sklearn." in (node.source or "") else None


def setup(app):
    app.connect("missing-reference", unlink_inherited)
