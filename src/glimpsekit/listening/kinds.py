"""The kinds of test that `listen init` knows. Imports nothing, since `--help` reads it."""

TASKS = ("buttons", "digits", "grid", "typed")

# Each kind's title and task.
KINDS = {
    "digits": ("Digits in noise", "digits"),
    "consonants": ("Consonants in noise", "buttons"),
    "grid": ("Letters and digits in noise", "grid"),
    "words": ("Words in noise", "typed"),
    "ladder": ("Speech in noise", "buttons"),
}
