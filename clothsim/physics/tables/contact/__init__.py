"""The tables of contact, built on the host. The work on them is in `stages/contact`."""
