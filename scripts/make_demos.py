"""Rebuild assets/demos from the public files that assets/demos/CREDITS.md names."""

import argparse
import gzip
from pathlib import Path

import pandas as pd

DEMO_FOLDER = Path(__file__).parents[1] / "assets" / "demos"
WHOLE_FILES = ("penguins.csv", "wholesale_customers.csv", "digits.csv")
RETAIL_PRODUCTS = 40


def retail_slice(lines: pd.DataFrame) -> pd.DataFrame:
    """Known customers' purchases of the products that are on the most invoices.

    Few products, rather than few customers, so that many journeys share their steps.
    """
    # Postage, fees and adjustments have codes made of letters.
    product = lines["StockCode"].str.match(r"\d")
    cancelled = lines["InvoiceNo"].str.startswith("C")
    lines = lines[product & ~cancelled & lines["CustomerID"].notna() & (lines["UnitPrice"] > 0)]
    popular = lines.groupby("StockCode")["InvoiceNo"].nunique().nlargest(RETAIL_PRODUCTS)
    lines = lines[lines["StockCode"].isin(popular.index)]
    # Some products were renamed during the year.
    names = lines.groupby("StockCode")["Description"].agg(lambda names: names.mode()[0])
    names = names.str.split().str.join(" ").str.capitalize()
    return pd.DataFrame(
        {
            "Invoice": lines["InvoiceNo"],
            "Time": lines["InvoiceDate"].str.removesuffix(":00"),
            "Customer": lines["CustomerID"],
            "Product": lines["StockCode"].map(names),
            "Spend": (lines["Quantity"] * lines["UnitPrice"]).round(2),
        }
    )


def write(name: str, content: bytes) -> None:
    (DEMO_FOLDER / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tables/ and baskets/")
    folder = parser.parse_args().folder
    for name in WHOLE_FILES:
        write(name, (folder / "tables" / name).read_bytes())
    codes = dict.fromkeys(("InvoiceNo", "StockCode", "CustomerID"), str)
    lines = pd.read_csv(folder / "baskets" / "online_retail.csv.gz", dtype=codes)
    write("retail.csv", retail_slice(lines).to_csv(index=False, lineterminator="\n").encode())


if __name__ == "__main__":
    main()
