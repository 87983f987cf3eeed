"""Shots as files: tables, timelines, contact sheets, clips and previews."""
