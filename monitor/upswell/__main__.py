from upswell.cli.main import main

main()
