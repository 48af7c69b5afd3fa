from hsi_rvm.cli import main

main()
