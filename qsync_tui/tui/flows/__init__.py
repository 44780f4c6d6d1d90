"""What an operator can do, each as its dialogs and calls in order."""
