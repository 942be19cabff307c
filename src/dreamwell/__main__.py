from dreamwell.cli import main

main(prog_name="dreamwell")
