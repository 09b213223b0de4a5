"""Reads `pdftotext -bbox`, and fails if two words of a page overlap or one leaves the page."""

import re
import sys

WORD = re.compile(r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>')
# A word's box includes the empty space above and below its letters.
SLACK_PT = 1.5

count = 0
for number, page in enumerate(sys.stdin.read().split('<page width="')[1:], 1):
    width = float(page.partition('"')[0])
    words = sorted((float(top), float(bottom), float(left), float(right), text)
                   for left, top, right, bottom, text in WORD.findall(page))
    count += len(words)
    for index, (_, bottom, left, right, text) in enumerate(words):
        if left < 0 or right > width:
            sys.exit(f"page {number}: '{text}' leaves the page")
        for other in words[index + 1:]:
            if other[0] >= bottom - SLACK_PT:
                break
            if other[2] < right - 0.1 and left < other[3] - 0.1:
                sys.exit(f"page {number}: '{text}' overlaps '{other[4]}'")
sys.exit(0 if count > 100 else "hardly any text")
