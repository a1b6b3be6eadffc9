showVerdict();
const timeline = showTimeline();
showBounds();
showIdleTime();
showTimeByRank();
showTraffic();
showMemory();
showKernels();
