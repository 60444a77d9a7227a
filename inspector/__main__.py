from inspector.main import program

raise SystemExit(program())
