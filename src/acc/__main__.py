from acc.cli import main

main()
