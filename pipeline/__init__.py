"""The stages from a folder of videos to a searchable store. They know no scheduler."""
