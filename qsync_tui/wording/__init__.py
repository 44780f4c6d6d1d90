"""What qsync has to say: a message is a code and its values, and the sentences give it words in each language."""
