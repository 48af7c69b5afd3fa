from hsi_rvm.cli.main import main

main()
