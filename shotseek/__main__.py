from shotseek.cli.commands import main

raise SystemExit(main())
