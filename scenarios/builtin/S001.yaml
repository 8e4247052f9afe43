version: 1
id: S001
title: nothing goes wrong
faults: []
