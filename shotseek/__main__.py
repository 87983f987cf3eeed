from shotseek.cli import main

raise SystemExit(main())
