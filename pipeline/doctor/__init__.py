"""Find out what this machine would run shotseek on, and what is wrong with it."""
