"""The `spdkernel` command: a table in; a report, a grid and a picture out."""
