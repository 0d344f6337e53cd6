"""Every method through every door, at three sizes and two widths, beside its fastest peer."""
