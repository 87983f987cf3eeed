"""From a folder of videos to a published generation. It knows no scheduler."""
