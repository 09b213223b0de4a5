# shellcheck shell=bash
# The copies beside PyTorch's. It comes last, since it takes longest. PYTHON names the interpreter.

title="the copies' targets, beside PyTorch"
python=${PYTHON:-python3}
timeout 12 "$python" -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null
case $? in
0 | 124) # a slow import is left to the check, which keeps the deadline
    check "$title" 180 "$python" -W ignore "$SOURCE/scripts/speed/copies_pytorch.py"
    if grep -q '^| Ratio' "$LOG"; then figures "Beside PyTorch" <"$LOG"; fi
    ;;
*) left_out "$title" "$python has no PyTorch that can use the GPU" ;;
esac
