from qsync_tui.cli.main import main

main()
