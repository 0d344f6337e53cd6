"""Searching for medoids."""
