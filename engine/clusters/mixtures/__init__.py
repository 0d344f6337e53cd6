"""Mixtures fitted by EM: Gaussian in number columns, and multinomial in categories."""
