#!/usr/bin/env python3
"""Split a partial refund between the seller and Acme's commission, in cents."""

import argparse

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--captured", type=int, required=True)
parser.add_argument("--commission", type=int, required=True)
parser.add_argument("--refund", type=int, required=True)
parser.add_argument("--already-refunded", type=int, default=0)
args = parser.parse_args()

total = args.already_refunded + args.refund
if not 0 <= args.already_refunded < total <= args.captured:
    parser.error("the refund must be positive and no more than what is left of the capture")

# Rounding the running total makes several refunds add up to the whole commission.
returned_before = args.commission * args.already_refunded // args.captured
commission = args.commission * total // args.captured - returned_before
print(f"to buyer:        {args.refund}")
print(f"from seller:     {args.refund - commission}")
print(f"from commission: {commission}")
