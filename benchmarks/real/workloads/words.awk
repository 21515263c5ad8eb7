{
  for (i = 1; i <= NF; i++) { seen[$i]++; total += length($i) * i % 7 }
  if ($0 ~ /[a-z]+_[a-z]+\(/) calls++
  gsub(/[aeiou]+/, "-")
  for (i = 0; i < 20; i++) sum = (sum * 31 + i + length($0)) % 65521
}
END { for (word in seen) distinct++; print distinct, total, calls, sum }
