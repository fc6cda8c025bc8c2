from schurly.cli import main

raise SystemExit(main())
