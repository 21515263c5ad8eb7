"""The options that the search for size tries, beside those that any search does.

Each list has the likeliest first, since a large program gets few trials. An option that starts with
a target's name is only for that target.
"""

import re

from .touching import ATTRIBUTE

_words = str.split

FOR_CODE = _words("""
enable-machine-outliner=always disable-machine-licm=true aggressive-machine-cse=true
apply-ext-tsp-for-size=true disable-lsr=true disable-machine-cse=true
global-merge-on-const=true combiner-global-alias-analysis=true enable-misched=false regalloc=basic
split-spill-mode=size disable-machine-sink=true lsr-drop-solution=true
disable-phi-elim-edge-splitting=true tail-merge-size=2 disable-post-ra=true join-globalcopies=false
join-splitedges=true pre-RA-sched=list-hybrid enable-aa-sched-mi=false
disable-constant-hoisting=true x86-machine-combiner=false x86-br-merging-base-cost=0
max-store-memcpy=16 grow-region-complexity-budget=0 machine-sink-split=false
enable-shrink-wrap=false tail-dup-placement=false aggressive-ext-opt=true
scev-addops-inline-threshold=0 min-bit-test-cmps=200 min-jump-table-entries=64
arm-prera-ldst-opt-reorder-limit=0 riscv-use-rematerializable-movimm=true enable-misched=true
riscv-enable-machine-combiner=false riscv-disable-cost-per-use=true misched-cluster=false
disable-block-placement=true regalloc-csr-first-time-cost=1000
lsr-preferred-addressing-mode=postindexed lsr-preferred-addressing-mode=preindexed
lsr-exp-narrow=true disable-preheader-prot=true disable-cgp=true misched-prera-direction=bottomup
misched-regpressure=false disable-type-promotion=true sink-insts-to-avoid-spills=true
greedy-reverse-local-assignment=true pre-RA-sched=list-burr outliner-benefit-threshold=3
tail-merge-size=1 disable-early-taildup=true global-merge-group-by-use=false
global-merge-ignore-single-use=false enable-machine-outliner=never
""")
# Phases heed the others too, or the costs that they ask the code generator for.
ONLY_FOR_CODE = {
    word.partition("=")[0] for word in FOR_CODE if not re.search("lsr|scev|^m(in|ax)-", word)
}

FOR_PHASES = _words("""
inline-threshold=20 enable-load-pre=false inline-threshold=40 inline-threshold=-20 enable-pre=false
replexitval=never disable-lftr=true bonus-inst-threshold=0 inline-threshold=70
two-entry-phi-node-folding-threshold=0 two-entry-phi-node-folding-threshold=16
instcombine-code-sinking=false disable-licm-promotion=true simplifycfg-sink-common=false
enable-gvn-memdep=false inline-call-penalty=10 unroll-optsize-threshold=20
jump-threading-threshold=0 phi-node-folding-threshold=0 phi-node-folding-threshold=8
bonus-inst-threshold=4 simplifycfg-branch-fold-threshold=0 indvars-widen-indvars=false
""")

# touch.awk sets these on a function, and the code generator reads them there.
ATTRIBUTES = {
    f"{ATTRIBUTE}save-restore=true": "riscv",
    f"{ATTRIBUTE}save-restore=false": "riscv",
    f"{ATTRIBUTE}minsize=false": "",
    f"{ATTRIBUTE}minsize=true": "",
    f"{ATTRIBUTE}no-jump-tables=true": "",
}

# The phases of a touch-up, and the options that some of them heed.
TOUCHING = _words("""
instcombine simplifycfg sroa early-cse gvn gvn-hoist sink licm lnicm loop-sink loop-rotate indvars
loop-reduce loop-unroll-full loop-idiom loop-deletion loop-simplify simple-loop-unswitch
jump-threading correlated-propagation reassociate nary-reassociate mldst-motion tailcallelim
aggressive-instcombine instsimplify dse memcpyopt adce bdce sccp consthoist mergereturn mergeicmps
break-crit-edges constraint-elimination speculative-execution div-rem-pairs loop-load-elim
""")
HEEDED = {
    "simplifycfg": """two-entry-phi-node-folding-threshold=0 two-entry-phi-node-folding-threshold=16
    phi-node-folding-threshold=0 phi-node-folding-threshold=8 bonus-inst-threshold=0""",
    "instcombine": "instcombine-code-sinking=false",
    "gvn": "enable-gvn-memdep=false",
    "licm": "disable-licm-promotion=true",
    "indvars": "replexitval=never disable-lftr=true indvars-widen-indvars=false",
    "jump-threading": "jump-threading-threshold=0 jump-threading-threshold=20",
    "loop-unroll-full": "unroll-optsize-threshold=20",
    "loop-reduce": """lsr-preferred-addressing-mode=postindexed lsr-drop-solution=true
    lsr-preferred-addressing-mode=preindexed""",
}
ALL = frozenset([*FOR_CODE, *FOR_PHASES, *ATTRIBUTES, *" ".join(HEEDED.values()).split()])
