version: 1
id: S122
title: a backlog meets no fault
case: backlog
faults: []
