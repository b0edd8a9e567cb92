"""What a person does with alertd, one file for each. The commands and the site only parse and present."""
