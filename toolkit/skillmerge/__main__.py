from skillmerge.cli import main

main()
