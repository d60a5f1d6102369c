"""Shows results in the terminal, as charts and as a page. It knows no benchmark."""
