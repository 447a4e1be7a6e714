"""What the markets in which buyers and sellers make offers share: owners, series and storage."""
