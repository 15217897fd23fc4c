from dinekf.command import main

main()
