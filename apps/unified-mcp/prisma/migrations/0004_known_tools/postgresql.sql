-- AlterTable
ALTER TABLE "ToolToggle" ADD COLUMN     "byToken" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "ParkedCall" ADD COLUMN     "consequence" TEXT;

-- CreateTable
CREATE TABLE "KnownTools" (
    "hubId" TEXT NOT NULL,
    "content" TEXT NOT NULL,

    CONSTRAINT "KnownTools_pkey" PRIMARY KEY ("hubId")
);

-- AddForeignKey
ALTER TABLE "KnownTools" ADD CONSTRAINT "KnownTools_hubId_fkey" FOREIGN KEY ("hubId") REFERENCES "Hub"("id") ON DELETE CASCADE ON UPDATE CASCADE;
