"""The command line: a thin file for each command. Heavy libraries load only when one runs."""
