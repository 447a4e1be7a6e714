"""A round as a row of clearings, for offers that the simplest matching cannot take.

Each clearing has three parts. `lots` writes the offers on a sheet, the market's `Pricing` finds
what each lot trades and is paid, and `settlement` adds that to the accounts.
"""
