from trackgen.cli import main

main()
