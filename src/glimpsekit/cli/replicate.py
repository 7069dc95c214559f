"""`glimpsekit replicate`."""

from glimpsekit.cli.main import LazyGroup

command = LazyGroup(
    "replicate",
    names=("patches", "sparseness"),
    prefix="glimpsekit.cli.replicate_",
    help="Rerun a paper's experiments and check each of its claims.",
)
